// Stands for a module that a package leaves out of its build for browsers.
