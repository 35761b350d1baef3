"""One module or folder for each kind of checker, and the driver that runs them."""
