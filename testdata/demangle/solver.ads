--  Entities whose names cover GNAT's encoding. Only the names matter.
with Ada.Finalization;

package Solver is
   type Cell is new Ada.Finalization.Controlled with record
      Value : Integer;
   end record;
   function "+" (Left, Right : Cell) return Integer;
   function "and" (Left, Right : Cell) return Integer;

   procedure Relax (Item : Integer);
   procedure Relax (Item : Float);

   Diverged : exception;
   type Colour is (Red, Black);

   protected Gate is
      entry Pass;
      procedure Open;
   private
      Is_Open : Boolean := False;
   end Gate;

   task Worker;
end Solver;
