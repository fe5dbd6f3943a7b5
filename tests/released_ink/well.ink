-> well
== well
Deep.
* [Drop a stone] -> well
