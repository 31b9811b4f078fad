// Draws each chart from its data-chart attribute, and works the Copy buttons.
// Names reach ECharts only as SVG text, never as HTML.
(() => {
  'use strict';
  // Lines differ in shape and dash as well as in colour.
  const SYMBOLS = ['circle', 'rect', 'triangle', 'diamond', 'emptyCircle', 'emptyRect', 'emptyTriangle', 'emptyDiamond'];
  const DASHES = ['solid', [7, 4], [2, 3], [10, 3, 2, 3]];

  const variable = name => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  const number = value => value.toLocaleString('en', {maximumSignificantDigits: 3});
  // A relative axis holds doublings of speed, so that higher is faster and its steps are round.
  const place = (spec, value) => (spec.relative ? -Math.log2(value) : value);
  const speed = doublings =>
    (Math.abs(doublings) < 0.005 ? 'as fast' : `${number(2 ** Math.abs(doublings))}× ${doublings > 0 ? 'faster' : 'slower'}`);
  const label = (spec, value) =>
    (spec.relative ? speed(value) : spec.labels.length > 0 ? spec.labels[Math.round(value)] : number(value));

  function axis(spec, values) {
    const option = {
      type: {LINEAR: 'value', LOG: 'log', CATEGORY: 'value'}[spec.scale],
      name: spec.name + (spec.scale === 'LOG' ? ' (log scale)' : ''),
      nameGap: 26,
      nameTextStyle: {color: variable('--faint')},
      axisLine: {show: true, onZero: false, lineStyle: {color: variable('--faint')}},
      axisLabel: {color: variable('--faint'), formatter: number, hideOverlap: true},
      splitLine: {lineStyle: {color: variable('--rule')}},
    };
    if (spec.relative) {
      option.type = 'value';
      option.axisLabel.formatter = speed;
    } else if (spec.scale === 'LOG' && values.length > 0) {
      option.min = 10 ** Math.floor(Math.log10(Math.min(...values)));
      option.max = 10 ** (Math.floor(Math.log10(Math.max(...values))) + 1);
    }
    if (spec.scale === 'TIME') {
      Object.assign(option, {type: 'category', data: spec.labels.map((_, at) => String(at)), splitLine: {show: false}});
      option.axisLabel.formatter = at => `  ${spec.labels[at]}  `;
    }
    // Categories lie on a numeric axis, so that points can stand beside each other within one.
    if (spec.scale === 'CATEGORY') {
      Object.assign(option, {min: -0.5, max: spec.labels.length - 0.5, interval: 0.5, axisTick: {show: false}});
      option.splitLine.show = false;
      option.axisLabel.formatter = position => spec.labels[position] ?? '';
      option.axisLabel.hideOverlap = spec.labels.length > 6;
      if (spec.labels.some(text => text.includes(' '))) {
        Object.assign(option.axisLabel, {width: 60, overflow: 'break'});
        option.nameGap = 38;
      }
    }
    return option;
  }

  function seriesOf(chart) {
    const drawable = point => chart.y.scale !== 'LOG' || point.y > 0;
    return chart.series.flatMap((series, index) => {
      const points = series.points.filter(drawable);
      const shift = series.joined ? 0 : (index - (chart.series.length - 1) / 2) * 0.22;
      const common = {type: 'line', name: series.name, color: variable(`--series-${index % SYMBOLS.length}`)};
      const line = {
        ...common,
        data: points.map(point => [point.x + shift, place(chart.y, point.y)]),
        symbol: SYMBOLS[index % SYMBOLS.length],
        symbolSize: 8,
        lineStyle: {width: series.joined ? 2 : 0, type: DASHES[index % DASHES.length]},
      };
      const intervals = points.filter(point => point.low < point.high).map(point => ({
        ...common,
        data: [[point.x + shift, place(chart.y, point.low)], [point.x + shift, place(chart.y, point.high)]],
        symbol: 'rect',
        symbolSize: [9, 2],
      }));
      return [line, ...intervals];
    });
  }

  // Bars over time stand on each other, and leave a gap where there is no figure.
  function barsOf(chart) {
    return chart.series.map((series, index) => {
      const data = chart.x.labels.map((_, at) => [at, '-']);
      series.points.forEach(point => { data[point.x] = [point.x, point.y]; });
      return {type: 'bar', stack: 'all', barCategoryGap: '8%', name: series.name, color: variable(`--series-${index}`), data};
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
        data: chart.marks.map(mark => ({
          xAxis: mark.x,
          label: {
            // Marks in one place share a label.
            formatter: () => chart.marks.map((other, index) => (other.x === mark.x ? String.fromCharCode(65 + index) : '')).join(''),
            color: variable('--ink'),
            fontWeight: 'bold',
            position: 'end',
            distance: 2,
          },
        })).concat(chart.y.relative ? [{yAxis: 0, label: {show: false}}] : []),
      },
    };
  }

  function draw(element) {
    const chart = JSON.parse(element.dataset.chart);
    const {clientWidth: width, clientHeight: height} = element;
    const points = chart.series.flatMap(series => series.points);
    echarts.dispose(element);
    echarts.init(element, null, {renderer: 'svg', width, height}).setOption({
      animation: false,
      grid: {left: 8, right: 22, top: 42, bottom: 32, containLabel: true},
      tooltip: {
        renderMode: 'richText',
        confine: true,
        formatter: ({seriesName, value: [x, y]}) =>
          `${seriesName}\n${chart.x.name}: ${label(chart.x, x)}\n${chart.y.name}: ${label(chart.y, y)}`,
      },
      xAxis: {...axis(chart.x, [...points, ...chart.marks].map(at => at.x)), nameLocation: 'middle'},
      yAxis: {
        ...axis(chart.y, points.map(point => point.y).filter(y => y > 0)),
        name: '',
      },
      title: {
        text: axis(chart.y, []).name,
        left: 0,
        padding: [4, 0],
        textStyle: {color: variable('--faint'), fontSize: 12, fontWeight: 400},
      },
      series: [...(chart.x.scale === 'TIME' ? barsOf(chart) : seriesOf(chart)), marksOf(chart)],
    });
    // Paper is narrower than the screen was, and is laid out after any script has run, so the drawing must scale.
    element.querySelector('svg').setAttribute('viewBox', `0 0 ${width} ${height}`);
  }

  // A page that is served over plain HTTP has no clipboard, so the text is selected for the reader to copy.
  async function copy(button) {
    const block = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = 'Copied';
    } catch {
      getSelection().selectAllChildren(block);
      button.textContent = 'Press Ctrl-C';
    }
    button.addEventListener('blur', () => { button.textContent = 'Copy'; }, {once: true});
  }

  document.querySelectorAll('.code button').forEach(button => button.addEventListener('click', () => copy(button)));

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
