// Elements are built from text, and never from markup.
type Child = Node | string;

export function element<Kind extends keyof HTMLElementTagNameMap>(
  kind: Kind,
  className = '',
  ...children: Child[]
): HTMLElementTagNameMap[Kind] {
  const made = document.createElement(kind);
  made.className = className;
  made.append(...children);
  return made;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function fillTable(table: HTMLElement, headings: string[], rows: Child[][], ifEmpty: string): void {
  const body = element('tbody', '', ...rows.map((row) => element('tr', '', ...row.map((cell) => element('td', '', cell)))));
  if (rows.length === 0) body.append(element('tr', '', Object.assign(element('td', '', ifEmpty), { colSpan: headings.length })));
  table.replaceChildren(element('thead', '', element('tr', '', ...headings.map((text) => element('th', '', text)))), body);
}

export function fillFigures(list: HTMLElement, figures: [name: string, value: string, className?: string][]): void {
  list.replaceChildren(
    ...figures.map(([name, value, className]) => element('div', '', element('dt', '', name), element('dd', className, value))),
  );
}

// Returns a function that gives the value of the one that is chosen.
export function tabs(id: string, onChoice: (value: string) => void): () => string {
  const buttons = [...byId(id).querySelectorAll<HTMLButtonElement>('button[value]')];
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      onChoice(button.value);
    };
  }
  return () => buttons.find((button) => button.ariaPressed === 'true')?.value ?? '';
}

// Draws once for each frame, however often it is asked to.
export function eachFrame(draw: () => void): () => void {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

export function clock(ms: number): string {
  return new Date(ms).toISOString().slice(11, 19);
}

export function notify(text: string, className = ''): void {
  Object.assign(byId('notice'), { textContent: text, className });
}
