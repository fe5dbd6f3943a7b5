# A fused multiply-add rounds once where other languages round twice.
CXXFLAGS := -std=c++17 -O2 -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror

build/%: adapters/%.cpp kit/twinstep.hpp
	@mkdir -p build
	$(CXX) $(CXXFLAGS) -Ikit -o $@ $<
