import { ApiError, type Book, type Credentials, outcomeUnknown, type Params, signed } from './api';
import { isDecimal, parse, show, times } from './decimal';
import { byId, notify, tabs } from './dom';

interface Placed {
  status: string;
  origQty: string;
  executedQty: string;
  cummulativeQuoteQty: string;
}

const duplicate = 'Duplicate order sent.';
const form = byId<HTMLFormElement>('ticket');
const field = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement;
const side = tabs('sides', () => form.dispatchEvent(new Event('input')));

export function pickPrice(price: string): void {
  field('price').value = price;
  form.dispatchEvent(new Event('input'));
}

function describe(book: Book, order: Placed): string {
  const done = `${book.size(order.executedQty)} of ${book.size(order.origQty)} ${book.base}`;
  const value = `${show(order.cummulativeQuoteQty, Math.min(book.quotePlaces, 2))} ${book.quote}`;
  if (order.status === 'FILLED') return `Filled ${book.size(order.executedQty)} ${book.base} for ${value}.`;
  if (order.status === 'NEW') return 'The order is in the book.';
  return order.status === 'PARTIALLY_FILLED' ? `Filled ${done}; the rest is in the book.` : `Filled ${done}; the rest has expired.`;
}

function termsOf(book: Book): Params {
  const kind = field('kind').value;
  const terms = { symbol: book.symbol, side: side(), quantity: field('quantity').value.trim() };
  if (kind === 'MARKET') return { ...terms, type: kind };
  const price = field('price').value.trim();
  return kind === 'LIMIT_MAKER' ? { ...terms, price, type: kind } : { ...terms, price, type: 'LIMIT', timeInForce: kind };
}

export function showTicket(who: Credentials, book: Book): void {
  const submit = byId<HTMLButtonElement>('submit');

  form.oninput = () => {
    const [price, size] = [field('price').value.trim(), field('quantity').value.trim()];
    const isMarket = (field('price').disabled = field('kind').value === 'MARKET');
    const value = !isMarket && isDecimal(price) && isDecimal(size) ? show(times(parse(price), parse(size)), Math.min(book.quotePlaces, 2)) : '–';
    byId('value').textContent = `Value ${value} ${book.quote}`;
    submit.textContent = `${side() === 'BUY' ? 'Buy' : 'Sell'} ${book.base}`;
    submit.className = `primary ${side()}`;
  };

  const send = async (): Promise<void> => {
    const terms = termsOf(book);
    // An order keeps its id until it is known to be placed, so that sending it again cannot place it twice.
    const memory = `${who.key} ${JSON.stringify(terms)}`;
    const id = sessionStorage.getItem(memory) ?? crypto.randomUUID();
    sessionStorage.setItem(memory, id);
    try {
      notify(describe(book, await signed(who, 'POST', 'order', { ...terms, newClientOrderId: id })), 'good');
      sessionStorage.removeItem(memory);
    } catch (error) {
      if (error instanceof ApiError && error.message === duplicate) {
        sessionStorage.removeItem(memory);
        return notify('The same order was placed by an earlier try, so this one was not.', 'warn');
      }
      if (error instanceof ApiError && error.code !== outcomeUnknown) return notify(error.message, 'bad');
      notify('The outcome is unknown. Sending the same order again is safe: it will not be placed twice.', 'warn');
    }
  };

  form.onsubmit = (event) => {
    event.preventDefault();
    submit.disabled = true;
    void send().finally(() => (submit.disabled = false));
  };

  field('price').value = field('quantity').value = '';
  byId('price-unit').textContent = book.quote;
  byId('size-unit').textContent = book.base;
  form.dispatchEvent(new Event('input'));
}
