// The lander, whose rules are in examples/lander/README.md.
#include "twinstep.hpp"

struct State {
    std::int64_t rng = 0, fuel = 0;
    double x = 0, y = 50, vx = 0, vy = 0;
};

struct Lander : State {
    int starting_fuel = 0;

    void load(const std::string& program) { starting_fuel = std::stoi(program); }
    void reset(int seed) { restore({seed, starting_fuel}); }
    State save() const { return *this; }
    void restore(const State& saved) { State::operator=(saved); }

    void choose(unsigned mask) {
        rng = rng * 48271 % 2147483647;
        vx += static_cast<double>(twinstep::mark("wind", rng % 21 - 10)) / 1000.0;
        vy -= 0.05;
        if (mask != 0 && fuel > 0) {
            fuel -= 1;
            if (mask & 1) vx -= 0.03;
            if (mask & 2) vx += 0.03;
            if (mask & 4) vy += 0.08;
        }
        x += vx;
        y += vy;
    }

    twinstep::Observation observe() const {
        twinstep::Observation seen;
        seen.vars = {{"rng", rng}, {"fuel", fuel}, {"x", x}, {"y", y}, {"vx", vx}, {"vy", vy}};
        if (y <= 0) seen.ending = vy > -1 ? "landed" : "crashed";
        return seen;
    }
};

int main() {
    twinstep::serve_game(Lander{}, {"cpp", "lander/1"},
                         twinstep::Buttons{"left", "right", "thrust"});
}
