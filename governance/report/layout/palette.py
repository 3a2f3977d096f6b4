"""The report's colours, for the stylesheet and the charts alike."""

from dataclasses import dataclass

_DEFAULT_ACCENT = "#1f4e79"


@dataclass(frozen=True)
class Palette:
    accent: str
    tint: str
    ink: str = "#1b2129"
    muted: str = "#59636f"
    rule: str = "#d5dae0"
    # A verdict never takes the firm's colour, or a red brand would make every go look like a no-go.
    met: str = "#1e6a47"
    caution: str = "#f7e8bf"
    fail: str = "#a8231b"

    def light(self, name: str) -> str:
        """Return the CSS of a traffic light. Red is the darkest in a greyscale print."""
        text, fill = {
            "green": (self.met, "#dcefe2"),
            "amber": (self.ink, "#f6c453"),
            "red": ("#fff", self.fail),
        }.get(name, (self.ink, "#d9dde2"))
        return f"color:{text};background:{fill};border-color:{fill}"


def palette(colour: str | None) -> Palette:
    """Darken the firm's colour until it can be read on white: a contrast of 4.5, as WCAG 2 asks of text."""
    channels = [float(channel) for channel in bytes.fromhex((colour or _DEFAULT_ACCENT)[1:])]
    while 1.05 / (_luminance(channels) + 0.05) < 4.5:
        channels = [float(int(channel * 0.97)) for channel in channels]
    return Palette(accent=_hex(channels), tint=_hex([255 - (255 - channel) * 0.16 for channel in channels]))


def _luminance(channels: list[float]) -> float:
    shares = [channel / 255 for channel in channels]
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _hex(channels: list[float]) -> str:
    return "#" + bytes(round(channel) for channel in channels).hex()
