"""From hits to a reply: units, packing and text."""
