"""State diagrams: each reader makes a chart, which `statecharts` lowers to a machine."""
