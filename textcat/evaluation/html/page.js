// The page inlines this after charts.js, in one module, so it needs no import.

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const pageReport = embedded("report");

document.getElementById("coverage")?.append(coverageChart(pageReport));
document.getElementById("reliability")?.append(reliabilityChart(pageReport));
document.getElementById("map")?.append(mapChart(embedded("maps")));
document.getElementById("confusion").append(confusionChart(pageReport));

const curves = document.getElementById("curves") && embedded("curves");
for (const figure of document.querySelectorAll("[data-curve]")) {
  figure.append(precisionRecallChart(curves[figure.dataset.curve]));
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
