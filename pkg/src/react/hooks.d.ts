// React is an optional peer, which a build does not install. These are the hooks that the entry uses.
declare module "react" {
  export function useEffect(effect: () => () => void, deps: readonly unknown[]): void;
  export function useRef<T>(initial: T): { current: T };
  export function useState<S>(): [S | undefined, (state: S) => void];
}
