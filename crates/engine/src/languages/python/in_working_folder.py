# Starts MAIN so that it finds modules in the working folder, as it would if it lay there.
import os, runpy, sys

sys.argv[0] = os.path.join(sys.path[0], MAIN)
sys.path[:1] = [os.getcwd(), os.path.dirname(sys.argv[0])]
runpy.run_path(sys.argv[0], run_name="__main__")
