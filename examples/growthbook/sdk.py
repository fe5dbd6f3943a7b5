"""GrowthBook's Python SDK, from the folder that the first argument names."""

import sys
from importlib import import_module
from importlib.util import find_spec

from twinstep_kit import serve_functions

sys.path.insert(0, sys.argv[1])
# Later versions are a package, with these functions in its module `core`.
found = find_spec("growthbook")
is_package = found and found.submodule_search_locations
sdk = import_module("growthbook.core" if is_package else "growthbook")

serve_functions({"gbhash": sdk.gbhash, "evalCondition": sdk.evalCondition}, name="growthbook")
