package body Solver is
   function "+" (Left, Right : Cell) return Integer is (Left.Value + Right.Value);
   function "and" (Left, Right : Cell) return Integer is (Left.Value * Right.Value);

   package Inner is
      procedure Step_2;
   end Inner;

   package body Inner is
      procedure Step_2 is null;
   end Inner;

   procedure Relax (Item : Integer) is
      procedure Nested is null;
   begin
      Nested;
      Inner.Step_2;
   end Relax;

   procedure Relax (Item : Float) is null;

   protected body Gate is
      entry Pass when Is_Open is
      begin
         null;
      end Pass;

      procedure Open is
      begin
         Is_Open := True;
      end Open;
   end Gate;

   task body Worker is
      procedure Rest is null;
   begin
      Rest;
   end Worker;
end Solver;
