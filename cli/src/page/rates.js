// Bit rate against quality, with the convex hull.

function showRates(section) {
  const [box, controls, legend] = ['.chart', '.controls', '.legend'].map(name => section.querySelector(name));
  const rated = encodes.filter(encode => encode.rate > 0);
  const groups = [...new Set(rated.map(encode => encode.group))];
  const MARKS = ['M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0', 'M-5.5-5.5h11v11h-11z', 'M0-7.5L7 5.5h-14z', 'M0-7.5L7.5 0L0 7.5L-7.5 0z'];
  const styleOf = group => [MARKS, DASHES].map(list => list[groups.indexOf(group) % list.length]);
  let chosen = 0;

  for (const group of groups) {
    const [mark, dash] = styleOf(group);
    const line = shape('path', { d: 'M-20 0H20', stroke: QUIET, 'stroke-width': 1.5, 'stroke-dasharray': dash.join(' ') });
    legend.append(element('span', {}, shape('svg', { viewBox: '-20 -9 40 18', width: 40, height: 18 }, line, shape('path', { d: mark, fill: QUIET })), group));
  }
  if (metrics.length > 1) {
    const choice = element('select', { 'aria-label': 'Metric' }, ...metrics.map(metric => element('option', {}, metric.key)));
    choice.onchange = () => { chosen = choice.selectedIndex; draw(); };
    controls.append(choice);
  }

  function draw() {
    const metric = metrics[chosen], points = rated.filter(encode => encode.scores[chosen] !== null);
    const width = box.clientWidth, height = clamp(0.42 * width, 280, 420), [left, right, top, bottom] = [48, width - 14, 28, height - 46];
    if (!points.length) return box.replaceChildren('No encode has a score by this metric.');
    const scores = points.map(encode => encode.scores[chosen]);
    const [low, high] = padded(Math.min(...scores), Math.max(...scores)), most = 1.06 * Math.max(...points.map(encode => encode.rate / 1000));
    const x = kilobits => left + (right - left) * kilobits / most, y = score => bottom - (bottom - top) * (score - low) / (high - low);
    const at = encode => [x(encode.rate / 1000), y(encode.scores[chosen])];
    const text = (content, across, down, anchor, more) => shape('text', { x: across, y: down, 'text-anchor': anchor, fill: QUIET, ...more }, content);
    const line = (list, style) => shape('polyline', { points: list.map(at).join(' '), fill: 'none', 'stroke-linejoin': 'round', ...style });
    const chart = shape('svg', { viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': `${metric.key} against bit rate` });

    for (const tick of ticks(low, high, roundStep((high - low) / 7))) {
      chart.append(shape('path', { d: `M${left} ${y(tick)}H${right}`, stroke: GRID }), text(short(tick), left - 8, y(tick) + 4, 'end'));
    }
    for (const tick of ticks(0, most, roundStep(most * 70 / (right - left)))) {
      chart.append(shape('path', { d: `M${x(tick)} ${top}V${bottom}`, stroke: GRID }), text(tick.toLocaleString('en'), x(tick), bottom + 18, 'middle'));
    }
    chart.append(text('bit rate in kbit/s', (left + right) / 2, height - 4, 'middle'));
    chart.append(text([metric.key, directionOf(metric)].filter(Boolean).join(', '), 0, 13, 'start'));
    chart.append(line(metric.hull.map(position => encodes[position]), { class: 'hull', stroke: '#cdd9ea', 'stroke-width': 11, 'stroke-linecap': 'round' }));
    for (const group of groups) {
      const members = points.filter(encode => encode.group === group).sort((a, b) => a.rate - b.rate);
      chart.append(line(members, { stroke: QUIET, 'stroke-width': 1.5, 'stroke-dasharray': styleOf(group)[1].join(' ') }));
    }
    // Each number takes the corner of its mark that is furthest from the other marks and numbers.
    const taken = points.map(at);
    for (const encode of points) {
      const [across, down] = at(encode), others = taken.filter(([a, b]) => a !== across || b !== down);
      const room = ([a, b]) => Math.min(24, ...others.map(([c, d]) => Math.hypot(a - c, b - d)));
      const corners = [[13, 13], [-13, -13], [13, -13], [-13, 13]].map(([a, b]) => [across + a, down + b]);
      const spot = corners.reduce((best, next) => room(next) > room(best) ? next : best);
      taken.push(spot);
      const title = shape('title', {}, `${encode.name}: ${short(encode.scores[chosen])} at ${Math.round(encode.rate / 1000)} kbit/s`);
      chart.append(shape('path', { class: 'mark', d: styleOf(encode.group)[0], transform: `translate(${across} ${down})`, fill: colourOf(encode), stroke: '#fff' }, title));
      chart.append(text(encodes.indexOf(encode) + 1, spot[0], spot[1] + 4, 'middle', { fill: INK, 'font-weight': 600 }));
    }
    box.replaceChildren(chart);
  }
  keepDrawn(section, draw);
}

document.querySelectorAll('#rates').forEach(showRates);
