# Starts MAIN as a module of the package that it lies in.
import importlib.machinery, importlib.util, os, runpy, sys

top = sys.path[0]
sys.path[1:1] = [os.path.join(top, "src"), os.path.join(top, os.path.dirname(MAIN))]
parts = os.path.splitext(MAIN)[0].split("/")
if parts[0] == "src" and len(parts) > 2:
    del parts[0]
start = os.path.join(top, "__init__.py")
if len(parts) == 1 or os.path.exists(start):
    # The package's own folder was taken off the upload.
    spec = importlib.machinery.ModuleSpec("package", None)
    spec.submodule_search_locations = [top]
    if os.path.exists(start):
        spec = importlib.util.spec_from_file_location("package", start)
    sys.modules["package"] = importlib.util.module_from_spec(spec)
    if os.path.exists(start):
        spec.loader.exec_module(sys.modules["package"])
    parts.insert(0, "package")
runpy.run_module(".".join(parts), run_name="__main__", alter_sys=True)
