// The benchmark's game, whose rules are in kits/README.md.
#include "twinstep.hpp"

struct Floats {
    std::size_t count = 0, frame = 0;
    std::vector<double> heights;

    void load(const std::string& program) { count = std::stoul(program); }

    void reset(int /*seed*/) {
        frame = 0;
        heights.assign(count, 0.5);
    }

    void choose(unsigned mask) { heights[frame++ % count] += mask / 10.0; }

    twinstep::Observation observe() const {
        twinstep::Observation seen;
        seen.vars = {{"frame", frame}, {"heights", heights}};
        return seen;
    }
};

int main() {
    twinstep::serve_game(Floats{}, {"cpp", "floats/1"}, twinstep::Buttons{"left", "right"});
}
