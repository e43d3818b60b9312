"""Tables, figures and the HTML page, for a run or an experiment."""
