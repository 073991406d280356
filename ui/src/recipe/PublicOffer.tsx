import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { counted } from "../parts/units";
import { CatalogueSheet } from "./CatalogueSheet";
import type { Desk } from "./useDraft";

/** Leads from the model of a new recipe to the catalogue's recipes for it. */
export function PublicOffer({ desk, model }: { desk: Desk; model: string }) {
  const [isOpen, setOpen] = useState(false);
  const { data } = useQuery({ queryKey: ["public", model], queryFn: () => commands.catalogueFor(model), gcTime: 0 });
  if (!data?.length) return null;
  return (
    <p className="public-offer wrapped">
      Microsoft publishes {counted(data.length, "recipe")} for this model.
      <Button onPress={() => setOpen(true)}>Show them</Button>
      {isOpen && <CatalogueSheet desk={desk} search={model} onClose={() => setOpen(false)} />}
    </p>
  );
}
