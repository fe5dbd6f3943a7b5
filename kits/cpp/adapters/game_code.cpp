// A part of the kit game that is compiled apart from its adapter, with exceptions off.
#include "twinstep_mark.hpp"

int one_to_add() { return twinstep::mark("add", 1); }
