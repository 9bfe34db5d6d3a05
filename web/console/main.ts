import './console.css';

import { type Account, showAccount, showNoAccount } from './account';
import { type Book, type Credentials, loadBooks, signed } from './api';
import { PriceChart } from './chart';
import { showDepth } from './depth';
import { byId, notify, tabs } from './dom';
import { showDay, showTrades } from './tape';
import { pickPrice, showTicket } from './ticket';
import { refreshVenue } from './venue';

const chooser = byId<HTMLSelectElement>('symbol');
const chart = new PriceChart();
const interval = tabs('intervals', refresh);
let books: Book[] = [];
let who: Credentials | undefined;
let showing = new AbortController();

// What has no stream is asked for each second. A failure shows in the header.
function refresh(): void {
  const book = books[chooser.selectedIndex];
  void Promise.allSettled([refreshVenue(), book && chart.refresh(book, interval()), book && showDay(book, showing.signal)]);
}

function showBook(): void {
  showing.abort();
  showing = new AbortController();
  const book = books[chooser.selectedIndex];
  byId('sign-in').hidden = who !== undefined;
  byId('ticket').hidden = who === undefined;
  showNoAccount();
  if (!book) return;
  const isOwn = who ? showAccount(who, book, showing.signal) : () => false;
  if (who) showTicket(who, book);
  showDepth(book, { isOwn, onPick: pickPrice }, showing.signal);
  showTrades(book, showing.signal);
  refresh();
}

async function signIn(form: URLSearchParams | FormData): Promise<void> {
  const [key, secret] = ['key', 'secret'].map((name) => (form.get(name) as string | null)?.trim());
  who = undefined;
  sessionStorage.removeItem('credentials');
  try {
    if (!key || !secret) return;
    byId('account').textContent = (await signed<Account>({ key, secret }, 'GET', 'account')).name;
    who = { key, secret };
    sessionStorage.setItem('credentials', new URLSearchParams({ key, secret }).toString());
    notify('');
  } catch (error) {
    notify((error as Error).message, 'bad');
  } finally {
    showBook();
  }
}

// A devnet's link has the credentials after the #, which are then taken out of the address.
async function signInByLink(): Promise<void> {
  const credentials = location.hash.slice(1) || (sessionStorage.getItem('credentials') ?? '');
  history.replaceState(null, '', location.pathname);
  await signIn(new URLSearchParams(credentials));
}

async function start(): Promise<void> {
  try {
    books = await loadBooks();
  } catch (error) {
    notify((error as Error).message, 'bad');
    return void setTimeout(() => void start(), 1000);
  }
  chooser.replaceChildren(...books.map((book) => new Option(`${book.base}/${book.quote}`)));
  await signInByLink();
}

tabs('views', (view) => {
  for (const name of ['trade', 'venue']) byId(`${name}-view`).hidden = name !== view;
  refresh();
});
tabs('lists', (list) => {
  for (const name of ['orders', 'fills']) byId(name).hidden = name !== list;
});
chooser.onchange = showBook;
byId<HTMLFormElement>('sign-in').onsubmit = function (event) {
  event.preventDefault();
  const form = event.target as HTMLFormElement;
  void signIn(new FormData(form));
  form.reset();
};
byId('sign-out').onclick = () => void signIn(new FormData());
addEventListener('hashchange', () => void signInByLink());
setInterval(refresh, 1000);
void start();
