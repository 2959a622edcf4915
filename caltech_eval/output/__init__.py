"""Tables, plots and the HTML report. Users' names stay text in all of them."""
