VAR x = 0
* [Halve]
  ~ x = -7 / 2
  -> END
