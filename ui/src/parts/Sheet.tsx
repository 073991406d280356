import type { ReactNode } from "react";
import { Dialog, Heading, Modal, ModalOverlay } from "react-aria-components";

interface Props {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** A modal dialog. */
export function Sheet({ title, wide, onClose, children }: Props) {
  return (
    <ModalOverlay className="overlay" isOpen onOpenChange={onClose}>
      <Modal className={wide ? "sheet wide" : "sheet"}>
        <Dialog>
          <Heading slot="title">{title}</Heading>
          {children}
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
