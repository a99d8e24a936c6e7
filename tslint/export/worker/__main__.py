"""Started by path, with the folder that holds its request. tslint may not be installed here."""

import os
import sys
import types

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

# This also runs in the checking process, where that is spawned and not forked.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(os.path.realpath(__file__))]
for _name, _folder in (("tslint", _PACKAGE), ("tslint.verify", os.path.join(_PACKAGE, "verify"))):
    # Without its `__init__.py`, which may need tslint's own dependencies.
    sys.modules[_name] = types.ModuleType(_name)
    sys.modules[_name].__path__ = [_folder]

if __name__ == "__main__":
    from tslint.export.worker.serving import serve

    serve(sys.argv[1])
