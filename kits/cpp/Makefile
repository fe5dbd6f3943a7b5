# A fused multiply-add rounds once where other languages round twice.
CXXFLAGS := -std=c++17 -O2 -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror

build/%: adapters/%.cpp $(wildcard kit/*.hpp)
	@mkdir -p build
	$(CXX) $(CXXFLAGS) -Ikit -o $@ $(filter %.cpp %.o,$^)

# As Unreal and Godot compile game code, and with the macros of Qt and Unreal.
build/game_code.o: adapters/game_code.cpp kit/twinstep_mark.hpp
	@mkdir -p build
	$(CXX) $(CXXFLAGS) -fno-exceptions -fno-rtti -Dslots= -Dsignals=public -Demit= '-Dcheck(x)=!' -Ikit -c -o $@ $<

build/kit_game: build/game_code.o
