"""Load this folder as a package of its own, since tslint may not be installed here."""

import importlib
import importlib.util
import os
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.abspath(__file__))
    # Its modules must not shadow the user's.
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    spec = importlib.util.spec_from_file_location(
        "_tslint_worker", os.path.join(folder, "__init__.py")
    )
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module("_tslint_worker.serving").serve(sys.argv[1])
