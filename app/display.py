"""Whether Qt can start. Without a display or a system library it would abort the process."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

# What Qt's Linux wheels take from the system, and the Debian package that holds each.
_QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libX11.so.6": "libx11-6",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_PLATFORM_LIBRARIES = {
    "xcb": {
        "libxcb.so.1": "libxcb1",
        "libX11-xcb.so.1": "libx11-xcb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-image.so.0": "libxcb-image0",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-randr.so.0": "libxcb-randr0",
        "libxcb-render.so.0": "libxcb-render0",
        "libxcb-render-util.so.0": "libxcb-render-util0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxcb-shm.so.0": "libxcb-shm0",
        "libxcb-sync.so.1": "libxcb-sync1",
        "libxcb-util.so.1": "libxcb-util1",
        "libxcb-xfixes.so.0": "libxcb-xfixes0",
        "libxcb-xkb.so.1": "libxcb-xkb1",
    },
    "wayland": {
        "libwayland-client.so.0": "libwayland-client0",
        "libwayland-cursor.so.0": "libwayland-cursor0",
    },
}
_WITHOUT_WINDOW = "Every analysis also runs without a window: see 'fivesigma --help'."


def libraries(platform: str) -> dict[str, str]:
    """The system libraries that a Qt platform needs, with their Debian packages."""
    return _QT_LIBRARIES | _PLATFORM_LIBRARIES.get(platform, {})


def obstacle() -> str | None:
    """What keeps a window from opening, and what to do about it; None if nothing does."""
    if sys.platform != "linux":
        return None
    problems = []
    for platform in _platforms():
        if not (problem := _missing_library(platform) or _dead_display(platform)):
            return None
        problems.append(problem)
    no_display = (
        "there is no display to open the window on: neither DISPLAY nor WAYLAND_DISPLAY is set.\n"
        "Start it from a desktop session, or log in with 'ssh -X'."
    )
    return f"{problems[-1] if problems else no_display}\n{_WITHOUT_WINDOW}"


def _platforms() -> list[str]:
    """The platforms that Qt would try, in turn."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return [entry.split(":")[0].lower() for entry in chosen.split(";") if entry]
    variables = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}
    return [platform for platform, variable in variables.items() if os.environ.get(variable)]


def _load_error(library: str | Path) -> str:
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        return str(error)
    return ""


def _missing_library(platform: str) -> str | None:
    package = find_spec("PySide6")
    if package is None or package.origin is None:
        return "Qt is not installed. Install it with: pip install PySide6-Essentials"
    plugins = Path(package.origin).parent / "Qt" / "plugins" / "platforms"
    if not plugins.is_dir():
        return None  # a distribution's own Qt, whose libraries come with it
    plugin = plugins / f"libq{'wayland' if platform.startswith('wayland') else platform}.so"
    if not plugin.exists():
        return f"QT_QPA_PLATFORM asks for {platform!r}, which Qt does not have. Unset it."
    # Qt is about to load the same plugin, so this costs no time.
    if not (error := _load_error(plugin)):
        return None
    missing = {name: deb for name, deb in libraries(platform).items() if _load_error(name)}
    if not missing:
        return f"Qt cannot be loaded: {error}\nInstall or update the library that this names."
    return (
        f"Qt needs system libraries that are missing: {', '.join(missing)}.\n"
        f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}\n"
        "On Fedora or RHEL: sudo dnf install " + " ".join(f"'{name}()(64bit)'" for name in missing)
    )


def _dead_display(platform: str) -> str | None:
    # The connections stay open: an X server resets when its last client leaves, and Qt comes next.
    if platform == "xcb":
        variable, xcb = "DISPLAY", ctypes.CDLL("libxcb.so.1")
        xcb.xcb_connect.restype = ctypes.c_void_p
        alive = not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
    elif platform.startswith("wayland"):
        variable, wayland = "WAYLAND_DISPLAY", ctypes.CDLL("libwayland-client.so.0")
        wayland.wl_display_connect.restype = ctypes.c_void_p
        alive = bool(wayland.wl_display_connect(None))
    else:
        return None
    if alive:
        return None
    return (
        f"the display does not answer, or refuses us ({variable}={os.environ.get(variable, '')}).\n"
        "Start it from a desktop session, or log in again with 'ssh -X'."
    )
