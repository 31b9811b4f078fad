// Draws each chart from its data-chart attribute. Names reach ECharts only as SVG text, never as HTML.
(() => {
  'use strict';
  const HEIGHT = 290;
  const LEGEND_ROW = 20;
  // Lines differ in shape and dash as well as in colour.
  const SYMBOLS = ['circle', 'rect', 'triangle', 'diamond', 'emptyCircle', 'emptyRect', 'emptyTriangle', 'emptyDiamond'];
  const DASHES = ['solid', [7, 4], [2, 3], [10, 3, 2, 3]];

  const variable = name => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  const number = value => value.toLocaleString('en', {maximumSignificantDigits: 3});

  function axis(spec, values) {
    const option = {
      type: {LINEAR: 'value', LOG: 'log', CATEGORY: 'value'}[spec.scale],
      name: spec.name,
      nameTextStyle: {color: variable('--faint')},
      axisLine: {show: true, onZero: false, lineStyle: {color: variable('--faint')}},
      axisLabel: {color: variable('--faint'), formatter: number, hideOverlap: true},
      splitLine: {lineStyle: {color: variable('--rule')}},
    };
    if (spec.scale === 'LOG' && values.length > 0) {
      option.min = 10 ** Math.floor(Math.log10(Math.min(...values)));
      option.max = 10 ** (Math.floor(Math.log10(Math.max(...values))) + 1);
    }
    // Categories lie on a numeric axis, so that points can stand beside each other within one.
    if (spec.scale === 'CATEGORY') {
      Object.assign(option, {min: -0.5, max: spec.labels.length - 0.5, interval: 0.5, axisTick: {show: false}});
      option.splitLine.show = false;
      option.axisLabel.formatter = position => spec.labels[position] ?? '';
      option.axisLabel.hideOverlap = spec.labels.length > 6;
    }
    return option;
  }

  function seriesOf(chart) {
    const colours = variable('--series').split(',').map(colour => colour.trim());
    const drawable = point => chart.y.scale !== 'LOG' || point.y > 0;
    return chart.series.flatMap((series, index) => {
      const points = series.points.filter(drawable);
      const shift = series.joined ? 0 : (index - (chart.series.length - 1) / 2) * 0.22;
      const common = {type: 'line', name: series.name, color: colours[index % colours.length]};
      const line = {
        ...common,
        data: points.map(point => [point.x + shift, point.y]),
        symbol: SYMBOLS[index % SYMBOLS.length],
        symbolSize: 8,
        lineStyle: {width: series.joined ? 2 : 0, type: DASHES[index % DASHES.length]},
      };
      const intervals = points.filter(point => point.low < point.high).map(point => ({
        ...common,
        data: [[point.x + shift, point.low], [point.x + shift, point.high]],
        symbol: 'rect',
        symbolSize: [9, 2],
      }));
      return [line, ...intervals];
    });
  }

  function marksOf(chart) {
    return {
      type: 'line',
      data: [],
      markLine: {
        silent: true,
        symbol: 'none',
        precision: 6,
        lineStyle: {color: variable('--ink'), type: 'dashed', width: 1},
        data: chart.marks.map((mark, index) => ({
          xAxis: mark.x,
          label: {
            formatter: () => mark.label,
            color: variable('--ink'),
            position: index % 2 === 0 ? 'insideStartTop' : 'insideEndTop',
          },
        })).concat(chart.y.relative ? [{yAxis: 1, label: {show: false}}] : []),
      },
    };
  }

  function draw(element) {
    const chart = JSON.parse(element.dataset.chart);
    const width = element.clientWidth;
    const points = chart.series.flatMap(series => series.points);
    const names = chart.series.map(series => series.name);
    const legendPixels = names.reduce((sum, name) => sum + 50 + 7 * name.length, 0);
    const legendHeight = names.length > 1 ? LEGEND_ROW * Math.min(names.length, Math.ceil(1.25 * legendPixels / width)) : 0;
    const height = HEIGHT + legendHeight;
    echarts.dispose(element);
    echarts.init(element, null, {renderer: 'svg', width, height}).setOption({
      animation: false,
      grid: {left: 8, right: 22, top: 30, bottom: 28 + legendHeight, containLabel: true},
      legend: {show: names.length > 1, data: names, top: HEIGHT, padding: 0, itemGap: 7, textStyle: {color: variable('--ink')}},
      tooltip: {renderMode: 'richText', confine: true, formatter: point => number(point.value[1])},
      xAxis: {...axis(chart.x, [...points, ...chart.marks].map(at => at.x)), nameLocation: 'middle', nameGap: 26},
      yAxis: {
        ...axis(chart.y, points.map(point => point.y).filter(y => y > 0)),
        nameTextStyle: {color: variable('--faint'), align: 'left'},
      },
      series: [...seriesOf(chart), marksOf(chart)],
    });
    // Paper is narrower than the screen was, and is laid out after any script has run, so the drawing must scale.
    const svg = element.querySelector('svg');
    svg.setAttribute('viewBox', `0 0 ${width} ${height}`);
    svg.style.position = 'static';
    Object.assign(svg.parentElement.style, {width: 'auto', height: 'auto'});
  }

  const drawAll = () => document.querySelectorAll('.chart').forEach(draw);
  let drawnWidth = innerWidth;
  addEventListener('resize', () => {
    if (innerWidth !== drawnWidth) {
      drawnWidth = innerWidth;
      drawAll();
    }
  });
  ['(prefers-color-scheme: dark)', 'print'].forEach(query => matchMedia(query).addEventListener('change', drawAll));
  drawAll();
})();
