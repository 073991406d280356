"""Entry point: the runner starts Python on this folder."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("Olive needs Python 3.10 or newer.")
    if "--cluster" in sys.argv:
        from press_cluster import serve
    else:
        from press_launcher.serve import serve

    serve()
