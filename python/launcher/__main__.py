"""Entry point: the runner starts Python on this folder."""

from press_launcher.serve import serve

if __name__ == "__main__":
    serve()
