# Starts MAIN with `fork` as the default way to start a process.
import multiprocessing.context, os, runpy, sys

multiprocessing.context._default_context._default_context = multiprocessing.context.ForkContext()
sys.argv[0] = os.path.join(sys.path[0], MAIN)
sys.path[0] = os.path.dirname(sys.argv[0])
runpy.run_path(sys.argv[0], run_name="__main__")
