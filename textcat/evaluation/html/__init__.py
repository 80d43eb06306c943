"""The report as a web page. `charts.js` and `charts.css` stand alone, for other pages to use."""
