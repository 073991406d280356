import { Fragment } from "react";

/** Named values. Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, string | null | undefined | false> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <Fragment key={name}>
              <dt className="quiet">{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
