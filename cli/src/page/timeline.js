// Scores over time: a chart for each metric. They share one zoom and one pointer.

const GAP = 0xffff;

// data.rs packs these.
function unpacked(text) {
  const bytes = atob(text), codes = new Uint16Array(bytes.length / 2);
  for (let i = 0; i < codes.length; i++) codes[i] = bytes.charCodeAt(2 * i) | bytes.charCodeAt(2 * i + 1) << 8;
  return codes;
}

function betweenKnots(knots, count) {
  const values = new Float64Array(count).fill(knots[0]?.[1]);
  knots.slice(1).forEach(([end, last], index) => {
    const [start, first] = knots[index];
    for (let i = start + 1; i <= end; i++) values[i] = first + (last - first) * (i - start) / (end - start);
  });
  return values;
}

// The index of the first value that is not under this one.
function firstFrom(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1; else high = middle;
  }
  return low;
}

function positionText(position, decimals = 3) {
  if (!isTimed) return String(Math.round(position));
  const seconds = +Math.max(position, 0).toFixed(decimals), minutes = Math.floor(seconds / 60);
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}:${(seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, '0')}`;
}

function showTimeline(section) {
  const [charts, legend, tip, range] = ['.charts', '.legend', '.tip', 'output'].map(name => section.querySelector(name));
  const lines = encodes.filter(encode => encode.count > 0);
  if (!lines.length) return section.remove();
  for (const encode of lines) {
    encode.numbers = betweenKnots(encode.frames, encode.count);
    encode.positions = isTimed ? betweenKnots(encode.times, encode.count) : encode.numbers;
    encode.dash = DASHES[encodes.indexOf(encode) % DASHES.length];
    for (const track of encode.tracks.filter(Boolean)) {
      track.means = unpacked(track.means);
      track.worst = track.worst === null ? track.means : unpacked(track.worst);
    }
  }
  const whole = [Math.min(...lines.map(encode => encode.positions[0])), Math.max(...lines.map(encode => encode.positions.at(-1)))];
  if (whole[0] === whole[1]) whole[1] += 1;
  const narrowest = Math.min(1, 8 / Math.max(...lines.map(encode => encode.count))) * (whole[1] - whole[0]);
  const [LEFT, RIGHT, TOP, BOTTOM] = [48, lines.length > 1 ? 26 : 10, 8, 26];
  const shown = () => lines.filter(encode => !encode.isHidden);
  const plotWidth = () => charts.clientWidth - LEFT - RIGHT;
  let view = whole, dragStart = null;

  const panels = metrics.map((metric, index) => {
    const canvas = element('canvas', { class: index ? 'minor' : 'major', role: 'img', 'aria-label': `${metric.key} over time` });
    const cursor = element('div', { class: 'cursor', hidden: '' });
    charts.append(element('div', { class: 'panel' },
      element('h3', {}, metric.key, element('span', { class: 'quiet' }, directionOf(metric))), element('div', { class: 'plot' }, canvas, cursor)));
    return { metric, index, canvas, cursor };
  });
  for (const encode of lines.length > 1 ? lines : []) {
    const sample = shape('svg', { width: 26, height: 4 },
      shape('path', { d: 'M0 2H26', stroke: colourOf(encode), 'stroke-width': 2, 'stroke-dasharray': encode.dash.join(' ') }));
    const button = element('button', { type: 'button', 'aria-pressed': true, title: 'Show or hide' }, chipOf(encode), sample, encode.name);
    button.onclick = () => { button.ariaPressed = !(encode.isHidden = !encode.isHidden); draw(); };
    legend.append(button);
  }

  // The position, the mean and the worst value of what falls into each few pixels of the view.
  function pointsOf(encode, { metric, index }) {
    const track = encode.tracks[index], { positions, count } = encode, points = [];
    if (!track) return points;
    const { step, low, unit, means, worst } = track, sign = metric.better === 'lower' ? 1 : -1;
    const first = Math.floor(Math.max(firstFrom(positions, view[0]) - 1, 0) / step);
    const end = Math.ceil(Math.min(firstFrom(positions, view[1]) + 1, count) / step);
    const run = Math.ceil((end - first) * (lines.length > 3 ? 4 : 2) / plotWidth());
    for (let start = first; start < end; start += run) {
      const stop = Math.min(start + run, end);
      let sum = 0, found = 0, extreme = -Infinity;
      for (let i = start; i < stop; i++) {
        if (means[i] === GAP) continue;
        sum += means[i];
        found++;
        extreme = Math.max(extreme, sign * worst[i]);
      }
      const middle = (positions[start * step] + positions[Math.min(stop * step, count) - 1]) / 2;
      if (found) points.push([middle, low + unit * sum / found, low + unit * sign * extreme]);
    }
    return points;
  }

  function drawPanel(panel) {
    const { canvas } = panel, width = canvas.clientWidth, height = canvas.clientHeight, density = Math.max(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [width * density, height * density];
    const pen = canvas.getContext('2d'), curves = shown().map(encode => [encode, pointsOf(encode, panel)]).filter(([, points]) => points.length);
    if (!curves.length) return;
    const values = curves.flatMap(([, points]) => points.flatMap(point => point.slice(1)));
    const [low, high] = padded(...[Math.min, Math.max].map(pick => values.reduce((a, b) => pick(a, b))));
    const x = position => LEFT + plotWidth() * (position - view[0]) / (view[1] - view[0]);
    const y = value => height - BOTTOM - (height - BOTTOM - TOP) * (value - low) / (high - low);
    const trace = points => { pen.beginPath(); points.forEach(point => pen.lineTo(...point)); };
    pen.scale(density, density);
    Object.assign(pen, { font: `12px ${getComputedStyle(canvas).fontFamily}`, textBaseline: 'middle', textAlign: 'right', fillStyle: QUIET, strokeStyle: GRID, lineJoin: 'round' });

    for (const tick of ticks(low, high, roundStep((high - low) * 36 / height))) {
      trace([[LEFT, y(tick)], [width - RIGHT, y(tick)]]);
      pen.stroke();
      pen.fillText(short(tick), LEFT - 8, y(tick));
    }
    const least = Math.max((view[1] - view[0]) * 84 / plotWidth(), isTimed ? 0.001 : 1);
    const step = isTimed && least > 10 ? [15, 30, 60, 120, 300, 600, 900, 1800].find(step => step >= least) ?? 3600 * roundStep(Math.max(least / 3600, 1)) : roundStep(least);
    pen.textAlign = 'center';
    for (const tick of ticks(...view, step)) {
      trace([[x(tick), TOP], [x(tick), height - BOTTOM + 4]]);
      pen.stroke();
      const label = isTimed ? positionText(tick, clamp(-Math.floor(Math.log10(step)), 0, 3)) : `frame ${tick}`;
      pen.fillText(label, Math.min(x(tick), width - pen.measureText(label).width / 2), height - 10);
    }

    pen.save();
    pen.beginPath();
    pen.rect(LEFT - 6, 0, plotWidth() + 12, height - BOTTOM);
    pen.clip();
    for (const [encode, points] of curves) {
      const [means, worst] = [1, 2].map(kind => points.map(point => [x(point[0]), y(point[kind])]));
      Object.assign(pen, { fillStyle: colourOf(encode, 0.2), strokeStyle: colourOf(encode), lineWidth: 1.6 });
      trace([...means, ...worst.reverse()]);
      pen.fill();
      pen.setLineDash(encode.dash);
      trace(means);
      pen.stroke();
      pen.setLineDash([]);
      const rings = means.length === 1 ? means : panel.index ? [] : encode.moments.map(([position, value]) => [x(position), y(value)]);
      for (const ring of rings) {
        pen.beginPath();
        pen.arc(...ring, 4.5, 0, 2 * Math.PI);
        pen.stroke();
      }
    }
    pen.restore();

    // Each line has its number at its end, so that colour is not needed to tell them apart.
    const ends = curves.map(([encode, points]) => [y(points.at(-1)[1]), encode]).sort((a, b) => a[0] - b[0]);
    let free = TOP;
    Object.assign(pen, { font: `bold ${pen.font}`, textAlign: 'left' });
    for (const [rank, [down, encode]] of lines.length > 1 ? ends.entries() : []) {
      free = clamp(down, free, height - 12 * (ends.length - rank));
      pen.fillStyle = colourOf(encode);
      pen.fillText(encodes.indexOf(encode) + 1, width - RIGHT + 9, free);
      free += 12;
    }
  }

  function draw() {
    range.value = `${isTimed ? '' : 'frames '}${positionText(view[0])} to ${positionText(view[1])}`;
    panels.forEach(drawPanel);
  }

  function zoomTo(start, end) {
    const length = clamp(end - start, narrowest, whole[1] - whole[0]), first = clamp((start + end - length) / 2, whole[0], whole[1] - length);
    view = [first, first + length];
    draw();
  }

  const pixelOf = event => clamp(event.clientX - charts.getBoundingClientRect().left - LEFT, 0, plotWidth());
  const positionAt = pixel => view[0] + (view[1] - view[0]) * pixel / plotWidth();

  function valuesOf(encode, position, index) {
    const { positions, count } = encode, next = Math.min(firstFrom(positions, position), count - 1), track = encode.tracks[index];
    const nearest = next > 0 && position - positions[next - 1] < positions[next] - position ? next - 1 : next;
    const isOutside = count > 1 && Math.abs(positions[nearest] - position) > 4 * (positions.at(-1) - positions[0]) / (count - 1);
    const code = track && !isOutside ? track.means[Math.floor(nearest / track.step)] : GAP;
    return { encode, nearest, isOutside, text: code === GAP ? '–' : short(track.low + track.unit * code) + (track.step > 1 ? ` (mean of ${track.step} frames)` : '') };
  }

  function point(event) {
    const panel = panels.find(panel => panel.canvas === event.target), pixel = pixelOf(event);
    const rows = panel ? shown().map(encode => valuesOf(encode, positionAt(pixel), panel.index)) : [];
    for (const { cursor } of panels) {
      cursor.hidden = !rows.length;
      Object.assign(cursor.style, { left: `${LEFT + Math.min(pixel, dragStart ?? pixel)}px`, width: `${Math.abs(pixel - (dragStart ?? pixel))}px` });
    }
    if ((tip.hidden = !rows.length)) return;
    const { encode, nearest } = rows.find(row => !row.isOutside) ?? rows[0];
    tip.replaceChildren(
      element('p', {}, element('strong', {}, isTimed ? positionText(encode.positions[nearest]) : ''), `frame ${Math.round(encode.numbers[nearest])}`),
      ...rows.map(row => element('p', {}, chipOf(row.encode), element('span', {}, row.encode.name), element('strong', {}, row.text))));
    const left = event.clientX > innerWidth / 2 ? event.clientX - tip.offsetWidth - 14 : event.clientX + 14;
    Object.assign(tip.style, { left: `${clamp(left, 4, innerWidth - tip.offsetWidth - 4)}px`, top: `${clamp(event.clientY + 14, 4, innerHeight - tip.offsetHeight - 4)}px` });
  }

  function unpoint() {
    dragStart = null;
    [tip, ...panels.map(panel => panel.cursor)].forEach(node => { node.hidden = true; });
  }

  for (const { canvas } of panels) {
    canvas.onpointerdown = event => { dragStart = pixelOf(event); canvas.setPointerCapture(event.pointerId); point(event); };
    canvas.onpointermove = point;
    canvas.onpointerup = event => {
      const ends = [dragStart ?? pixelOf(event), pixelOf(event)].sort((a, b) => a - b);
      if (ends[1] - ends[0] > 8) zoomTo(...ends.map(positionAt));
      dragStart = null;
      point(event);
    };
    // A finger leaves as soon as it is lifted, and its values should stay.
    canvas.onpointerleave = event => event.pointerType === 'touch' || unpoint();
    canvas.onpointercancel = unpoint;
    canvas.ondblclick = () => zoomTo(...whole);
  }
  addEventListener('scroll', unpoint, { passive: true });
  const MOVES = { earlier: [-0.5, -0.5], later: [0.5, 0.5], in: [0.25, -0.25], out: [-0.5, 0.5] };
  for (const button of section.querySelectorAll('[data-zoom]')) {
    const move = MOVES[button.dataset.zoom];
    button.onclick = () => zoomTo(...move ? view.map((end, side) => end + move[side] * (view[1] - view[0])) : whole);
  }
  keepDrawn(charts, draw);
}

document.querySelectorAll('#timeline').forEach(showTimeline);
