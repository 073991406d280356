"""A small window that offers files to whoever they are dragged to, as a file manager does."""

import sys
from pathlib import Path

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk  # noqa: E402

left, *paths = sys.argv[1:]
window = Gtk.Window(type=Gtk.WindowType.POPUP)
window.move(int(left), 0)
window.set_default_size(100, 100)
handle = Gtk.EventBox()
handle.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
handle.drag_source_add_uri_targets()
handle.connect("drag-data-get", lambda _box, _drag, data, *_: data.set_uris([Path(path).as_uri() for path in paths]))
handle.connect("drag-end", Gtk.main_quit)
window.connect("map-event", lambda *_: print("ready", flush=True))
window.add(handle)
window.show_all()
Gtk.main()
