tree:
  'a|b, "c"':
    - "=1+1"
    - "'=2"
    - "-x(1)"
    - 'say "hi", it''s'
    - "two\nlines"
    - "a\ttab"
    - " padded "
    - 'back\n\'
    - "<br>&lt;*a*_b_`c`"
    - "日本 é 😀"
    - "1e3"
    - "TRUE"
    - "-"
    - ""
  Other: [x, y]
