// A solver whose steps are too small to keep a GPU busy: the heat equation on a square, with a
// source that changes with time. It runs once with plain launches and once with a batch.
#include <jitkiln/jitkiln.hpp>

#include <cmath>
#include <iostream>

namespace {

const char* const source = R"(
    __device__ bool find_cell(int n, int& x, int& y) {
        x = blockIdx.x * blockDim.x + threadIdx.x;
        y = blockIdx.y * blockDim.y + threadIdx.y;
        return x < n && y < n;
    }

    // The flow from each cell to its next neighbour along one axis. The square wraps around.
    __global__ void flux(const double* u, double* flow, int n, int dx, int dy) {
        if (int x, y; find_cell(n, x, y)) flow[y * n + x] = u[y * n + x] - u[(y + dy) % n * n + (x + dx) % n];
    }

    __global__ void update(double* u, const double* east, const double* north, int n, double dt) {
        if (int x, y; find_cell(n, x, y)) {
            u[y * n + x] += dt * (east[y * n + (x + n - 1) % n] - east[y * n + x] +
                                  north[(y + n - 1) % n * n + x] - north[y * n + x]);
        }
    }

    __global__ void heat(double* u, int cell, double amount) { u[cell] += amount; })";

constexpr int n = 128;
constexpr int steps = 5000;
constexpr double dt = 0.2;

double heat_at(int step) {
    return dt * (1 + std::sin(0.01 * step));
}

struct Solver {
    explicit Solver(const jitkiln::Module& module)
        : flux(module.kernel("flux")), update(module.kernel("update")),
          heat(module.kernel("heat")) {}

    void step_plainly(int step) const {
        flux.launch(cells, u, east, n, 1, 0);
        flux.launch(cells, u, north, n, 0, 1);
        update.launch(cells, u, east, north, n, dt);
        heat.launch({1, 1, 0, stream}, u, step % (n * n), heat_at(step));
    }

    void step_in_batch(int step) const {
        batch.add(flux, cells, u, east, n, 1, 0);
        batch.add(flux, cells, u, north, n, 0, 1);
        batch.add(update, cells, u, east, north, n, dt);
        batch.add(heat, {1, 1}, u, step % (n * n), heat_at(step));
        batch.submit(stream);
    }

    /// Gives the temperatures at the end.
    std::vector<double> solve(const char* name, void (Solver::*make_step)(int) const) {
        const jitkiln::PinnedBuffer<double> result(u.size());
        const jitkiln::Event start;
        const jitkiln::Event end;
        u.fill_async(0, stream);
        start.record(stream);
        for (int step = 0; step < steps; ++step) {
            (this->*make_step)(step);
        }
        u.read_async(0, result.data(), result.size(), stream);
        end.record(stream);
        std::cout << name << ": " << end.seconds_since(start) / steps * 1e6 << " us a step\n";
        return {result.begin(), result.end()};
    }

    jitkiln::Kernel flux;
    jitkiln::Kernel update;
    jitkiln::Kernel heat;
    jitkiln::Stream stream;
    jitkiln::Batch batch;
    jitkiln::Launch cells = jitkiln::Launch::over_2d(n, n).stream(stream);
    jitkiln::Buffer<double> u{std::size_t{n} * n};
    jitkiln::Buffer<double> east{u.size()};
    jitkiln::Buffer<double> north{u.size()};
};

} // namespace

int main() try {
    if (!jitkiln::has_device()) {
        std::cout << "Running it needs a GPU.\n";
        return 77;
    }
    Solver solver(jitkiln::Program(jitkiln::Compiler()).add_source(source).build().load());
    const std::vector<double> plain = solver.solve("plain launches", &Solver::step_plainly);
    const std::vector<double> batched = solver.solve("a batch", &Solver::step_in_batch);

    // No heat leaves the square, so it holds all that was put in.
    double missing = 0;
    for (int step = 0; step < steps; ++step) {
        missing += heat_at(step);
    }
    for (const double cell : batched) {
        missing -= cell;
    }
    const bool right = batched == plain && std::abs(missing) < 1e-6;
    std::cout << (right ? "Both give the same, and keep all heat.\n" : "The result is WRONG.\n");
    return right ? 0 : 1;
} catch (const jitkiln::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
