// Templates, lambdas, overloads, operators and virtual calls, around one hot loop.

namespace linear {

template <typename T, int N> class Matrix {
public:
    explicit Matrix(T diagonal)
    {
        for (int i = 0; i < N * N; i++)
            cells[i] = i % (N + 1) ? T(i % 3) / N / N : diagonal;
    }

    Matrix operator*(const Matrix &other) const
    {
        Matrix product(0);
        for (int row = 0; row < N; row++)
            for (int column = 0; column < N; column++) {
                T sum = 0;
                for (int k = 0; k < N; k++)
                    sum += cells[row * N + k] * other.cells[k * N + column];
                product.cells[row * N + column] = sum;
            }
        return product;
    }

    template <typename Visit> void for_each(Visit &&visit) const
    {
        for (T cell : cells)
            visit(cell);
    }

    explicit operator bool() const { return cells[0] != 0; }

private:
    T cells[N * N];
};

template <typename... Terms> auto sum(const Terms &...terms) -> decltype((terms + ...))
{
    return (terms + ...);
}

} // namespace linear

namespace shapes {

double area(double radius)
{
    double quarter = 0;
    for (int strip = 0; strip < 4000; strip++)
        quarter += 1 / (1 + strip * strip / 16e6) / 4000;
    return 4 * quarter * radius * radius;
}

double area(double width, double height) { return width * height; }

struct Shape {
    static inline int alive;
    Shape() { alive++; }
    ~Shape() { alive--; }
    virtual double size() const = 0;
};

struct Circle : Shape {
    double radius;
    Circle(double radius) : radius(radius) {}
    double size() const override { return area(radius); }
};

struct Square : Shape {
    double size() const override { return area(2, 2); }
};

bool operator<(const Shape &a, const Shape &b) { return a.size() < b.size(); }

} // namespace shapes

namespace {

template <typename T, int N> T squared_total(T diagonal)
{
    linear::Matrix<T, N> matrix(diagonal);
    auto square = matrix * matrix;
    T total = 0;
    if (square)
        square.for_each([&total](T cell) { total += cell; });
    return total;
}

} // namespace

volatile double result;

int main()
{
    auto step = [](auto value) {
        return linear::sum(squared_total<double, 64>(value), squared_total<long, 16>(3), 1);
    };
    for (int round = 1; round <= 9000; round++) {
        result = step(round * 0.5);
        for (int radius = 0; radius < 4; radius++)
            result = shapes::Circle(radius) < shapes::Square();
    }
    return shapes::Shape::alive;
}
