// Names that are attached to a C++20 module.
export module shapes.flat;

export namespace shapes {
struct Square { Square(); };
Square::Square() {}
template <class T> int area(T, Square) { return 0; }
int total(Square square) { return area(square, square); }
} // namespace shapes
