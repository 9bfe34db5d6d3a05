// An account's open orders, fills and balances in one book.
import { type Book, type Credentials, follow, sign, signed, timestamp } from './api';
import { parse, placesIn, show } from './decimal';
import { byId, clock, eachFrame, element, fillTable, notify } from './dom';

interface Order {
  orderId: number;
  time: number;
  side: string;
  type: string;
  price: string;
  origQty: string;
  executedQty: string;
}

interface Fill {
  time: number;
  isBuyer: boolean;
  isMaker: boolean;
  price: string;
  qty: string;
  quoteQty: string;
  commission: string;
}

export interface Account {
  name: string;
  balances: { asset: string; free: string; locked: string }[];
}

const ordersShown = 200;
const leastGapMs = 200;

const exact = (amount: string): string => show(amount, placesIn(amount));
const sideCell = (side: string): HTMLElement => element('span', side, side === 'BUY' ? 'Buy' : 'Sell');

export function showNoAccount(): void {
  for (const id of ['orders', 'fills']) fillTable(byId(id), [''], [], 'Sign in to trade.');
  byId('balances').replaceChildren();
  byId('cancel-all').hidden = true;
}

// Returns whether the account has an order at a price.
export function showAccount(who: Credentials, book: Book, signal: AbortSignal): (price: string) => boolean {
  const { symbol } = book;
  let orders: Order[] = [];
  let fills: Fill[] = [];
  let balances: Account['balances'] = [];

  const cancel = (name: string, params = {}): void => {
    signed(who, 'DELETE', name, { symbol, ...params }).then(
      () => notify('Cancelled.'),
      (error: Error) => notify(error.message, 'warn'),
    );
  };

  const orderRow = (order: Order): (string | Node)[] => {
    const button = element('button', 'link', 'Cancel');
    button.onclick = () => cancel('order', { orderId: order.orderId });
    const type = order.type === 'LIMIT_MAKER' ? 'Post only' : 'Limit';
    return [clock(order.time), sideCell(order.side), type, book.price(order.price), book.size(order.origQty), book.size(order.executedQty), button];
  };

  const fillRow = (fill: Fill): (string | Node)[] => [
    clock(fill.time),
    sideCell(fill.isBuyer ? 'BUY' : 'SELL'),
    fill.isMaker ? 'Maker' : 'Taker',
    book.price(fill.price),
    book.size(fill.qty),
    exact(fill.quoteQty),
    exact(fill.commission),
  ];

  const draw = eachFrame(() => {
    if (signal.aborted) return;
    const orderRows = orders.slice(-ordersShown).reverse().map(orderRow);
    fillTable(byId('orders'), ['Time', 'Side', 'Type', 'Price', 'Size', 'Filled', ''], orderRows, 'No open orders in this book.');
    fillTable(byId('fills'), ['Time', 'Side', 'Role', 'Price', 'Size', 'Value', 'Fee'], fills.toReversed().map(fillRow), 'No fills in this book yet.');
    const cell = (amount: string): HTMLElement => Object.assign(element('span', '', exact(amount)), { title: amount });
    const held = balances.filter(({ asset }) => asset === book.base || asset === book.quote);
    fillTable(byId('balances'), ['Asset', 'Available', 'In orders'], held.map(({ asset, free, locked }) => [asset, cell(free), cell(locked)]), '');
    byId('cancel-all').hidden = orders.length === 0;
  });

  // An event only says that something has changed, so what is shown is always the venue's own account of it.
  let stale = false;
  let loading = false;
  const load = async (): Promise<void> => {
    stale = true;
    if (loading) return;
    loading = true;
    try {
      while (stale && !signal.aborted) {
        stale = false;
        [orders, fills, { balances }] = await Promise.all([
          signed<Order[]>(who, 'GET', 'openOrders', { symbol }),
          signed<Fill[]>(who, 'GET', 'myTrades', { symbol, limit: 100 }),
          signed<Account>(who, 'GET', 'account'),
        ]);
        draw();
        await new Promise((resolve) => setTimeout(resolve, leastGapMs));
      }
    } finally {
      loading = false;
    }
  };

  const onOpen = async (socket: WebSocket): Promise<void> => {
    const params = { apiKey: who.key, timestamp: timestamp() };
    const signature = await sign(who.secret, `apiKey=${params.apiKey}&timestamp=${params.timestamp}`);
    socket.send(JSON.stringify({ id: 1, method: 'userDataStream.subscribe.signature', params: { ...params, signature } }));
  };

  const onMessage = (message: { error?: { msg: string } }, socket: WebSocket): void => {
    if (!message.error) return void load().catch(() => socket.close());
    notify(message.error.msg, 'bad');
    socket.close();
  };

  byId('cancel-all').onclick = () => cancel('openOrders');
  follow('ws-api/v3', { onOpen, onMessage }, signal);
  return (price) => orders.some((order) => parse(order.price) === parse(price));
}
