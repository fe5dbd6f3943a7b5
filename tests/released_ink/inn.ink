VAR coins = 3
-> bar
== bar
{~Rain|Wind|Snow} outside.
* [Drink]
  ~ coins -= 1
  -> bar
+ [Leave] -> END
== cellar
* [Take] -> END
