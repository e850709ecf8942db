// The disk that a sale takes with its job unsent, as the browser reports it.

const SALES = 50_000;
const AT_ONCE = 2_000;

export async function disk({ newTab, record }) {
  const tab = await newTab();
  await tab.run(async () => {
    globalThis.measure = await import("/tests/bench/page/measure.js");
    globalThis.shop = await (await import("/tests/bench/page/contenders.js")).counterfoilShop("disk");
  });
  for (let sold = 0; sold < SALES; sold += AT_ONCE) {
    await tab.run((count) => measure.times(count, shop.sell).then(() => {}), AT_ONCE);
  }
  const usage = await tab.run(async () => (await navigator.storage?.estimate?.())?.usage);
  if (usage !== undefined) record("bytes a sale", usage / SALES);
}
