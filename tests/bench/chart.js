// Counterfoil beside Dexie, as an SVG of paired bars with a panel for each browser.

const [labelsWidth, panelWidth, barsWidth, top, rowHeight, barHeight] = [160, 220, 160, 72, 46, 16];

export function chart(panels, figure) {
  const most = Math.max(...panels.flatMap(({ pairs }) => pairs.map(({ ours }) => ours)));
  const text = (x, y, content, more = "") => `<text x="${x}" y="${y}"${more}>${content}</text>`;
  const bar = (x, y, width, kind) =>
    `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${barHeight}" class="${kind}"/>`;
  const measured = (x, y, rate, kind) => {
    const width = (rate / most) * barsWidth;
    return bar(x, y, width, kind) + text(Math.round(x + width + 5), y + 13, figure(rate));
  };
  const shapes = [
    text(12, 24, "Calls or jobs a second", ' font-weight="600"'),
    bar(200, 11, 16, "ours") + text(222, 24, "Counterfoil"),
    bar(310, 11, 16, "theirs") + text(332, 24, "Dexie"),
    ...panels[0].pairs.map(({ work }, row) => text(12, top + row * rowHeight + 21, work)),
    ...panels.flatMap(({ title, pairs }, column) => {
      const x = labelsWidth + column * panelWidth;
      return [
        text(x, top - 12, title, ' font-weight="600"'),
        ...pairs.map(({ ours, theirs }, row) => {
          const y = top + row * rowHeight;
          return measured(x, y, ours, "ours") + measured(x, y + barHeight + 2, theirs, "theirs");
        }),
      ];
    }),
  ];
  const [width, height] = [
    labelsWidth + panels.length * panelWidth,
    top + panels[0].pairs.length * rowHeight,
  ];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="13">
<title>Calls or jobs a second, Counterfoil beside Dexie</title>
<style>.ours{fill:#0f766e}.theirs{fill:#a8a29e}text{fill:#1c1917}</style>
<rect width="${width}" height="${height}" rx="8" fill="#fafaf9"/>
${shapes.join("\n")}
</svg>
`;
}
