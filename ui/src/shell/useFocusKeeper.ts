import { useEffect } from "react";

/**
 * Gives the focus to what comes next: on a new screen, and when the control that had it has gone.
 * A screen marks its candidates with `data-focus`, of which the lowest number that is shown wins.
 */
export function useFocusKeeper(screen: string): void {
  // biome-ignore lint/correctness/useExhaustiveDependencies: each screen starts afresh.
  useEffect(() => {
    let last: Element | null = null;
    let frame = 0;
    const remember = () => {
      last = document.activeElement;
    };
    function restore() {
      const isLost = document.activeElement === document.body && !(last && isUsable(last));
      if ((last && !isLost) || document.querySelector("[role=dialog], [role=menu]")) return;
      const marked = [...document.querySelectorAll<HTMLElement>("main [data-focus]")].filter(isUsable);
      marked.toSorted((a, b) => Number(a.dataset.focus) - Number(b.dataset.focus))[0]?.focus();
    }
    // Two frames on, since a dialog that closes gives the focus back in the first.
    function soon() {
      frame ||= requestAnimationFrame(() => {
        frame = requestAnimationFrame(() => {
          frame = 0;
          restore();
        });
      });
    }
    const changes = new MutationObserver(soon);
    changes.observe(document.body, { childList: true, subtree: true, attributeFilter: ["disabled"] });
    document.addEventListener("focusin", remember);
    soon();
    return () => {
      changes.disconnect();
      cancelAnimationFrame(frame);
      document.removeEventListener("focusin", remember);
    };
  }, [screen]);
}

export function isUsable(control: Element): boolean {
  return control.isConnected && !control.matches(":disabled") && control.getClientRects().length > 0;
}
