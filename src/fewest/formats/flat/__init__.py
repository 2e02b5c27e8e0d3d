"""Lists of parameters as PICT, ACTS and CASA have them."""
