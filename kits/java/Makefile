build/.built: $(wildcard kit/*.java adapters/*.java tests/*.java)
	rm -rf build
	javac --release 17 -encoding US-ASCII -Xlint:all -Xdoclint:all,-missing -Werror -d build $^
	touch $@
