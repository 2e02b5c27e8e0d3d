"""The one statechart form that every diagram is read into, and its lowering to a flat machine."""
