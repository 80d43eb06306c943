// The page inlines this after charts.js, in one module, so it needs no import.

const pageReport = JSON.parse(document.getElementById("report").textContent);

document.getElementById("coverage")?.append(coverageChart(pageReport));
document.getElementById("reliability")?.append(reliabilityChart(pageReport));
document.getElementById("confusion").append(confusionChart(pageReport));

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
