// Amounts stay exact: text, or whole numbers of 10^-40.
const places = 40;

export function isDecimal(text: string): boolean {
  return /^(\d+\.?\d*|\.\d+)$/.test(text);
}

export function parse(text: string): bigint {
  const [whole = '', fraction = ''] = text.split('.');
  return BigInt(whole + fraction.padEnd(places, '0').slice(0, places));
}

export function times(a: bigint, b: bigint): bigint {
  return (a * b) / 10n ** BigInt(places);
}

export function placesIn(step: string): number {
  return (step.split('.')[1] ?? '').replace(/0+$/, '').length;
}

// With that many places, cut and not rounded, and with the thousands apart.
export function show(value: bigint | string, shown: number): string {
  const digits = (typeof value === 'string' ? parse(value) : value).toString().padStart(places + 1, '0');
  const whole = BigInt(digits.slice(0, -places)).toLocaleString('en-US');
  return shown === 0 ? whole : `${whole}.${digits.slice(-places).slice(0, shown)}`;
}
