"""Acts as another program on the display: `paste` prints the clipboard, and `close WINDOW` asks a window to close."""

import ctypes
import struct
import sys

CLIENT_MESSAGE = 33


def paste():
    import gi

    gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
    from gi.repository import Gdk, Gtk

    sys.stdout.buffer.write((Gtk.Clipboard.get(Gdk.SELECTION_CLIPBOARD).wait_for_text() or "").encode())


def close(window):
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(None))
    protocols, delete = (x11.XInternAtom(display, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
    # An XClientMessageEvent, padded to the size of an XEvent.
    event = struct.pack("iLiPLLil", CLIENT_MESSAGE, 0, 0, 0, int(window), protocols, 32, delete).ljust(192, b"\0")
    x11.XSendEvent(display, ctypes.c_ulong(int(window)), 0, ctypes.c_long(0), event)
    x11.XCloseDisplay(display)


{"paste": paste, "close": close}[sys.argv[1]](*sys.argv[2:])
