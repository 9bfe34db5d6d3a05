pragma solidity 0.8.39;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {Time} from "@openzeppelin/contracts/utils/types/Time.sol";
import {Docket, Dockets, Proposal} from "./Dockets.sol";
import {Messages, Rotation} from "./Messages.sol";

/// The five signers, who can move funds, and the five guardians, who can only stop them.
abstract contract Council is EIP712 {
    using Dockets for Docket;

    uint8 internal constant SEATS = 5;
    uint8 internal constant QUORUM = 4;
    uint48 public constant ROTATION_DELAY = 72 hours;
    uint48 public constant UNPAUSE_DELAY = 24 hours;

    /// Every event that the chain must apply takes the next number, so a watcher can tell that it has missed none.
    uint64 public events;
    uint64 public pauses;
    uint48 public pausedUntil;
    /// Changes with the guardians, and so voids their votes.
    uint32 public roster;
    bool public escaped;
    uint64 public lastRotation;

    address[SEATS] private _signers;
    address[SEATS] private _guardians;
    mapping(uint32 roster => uint8[SEATS] bySeat) private _expellers;
    Docket internal _rotations;

    event RotationProposed(bytes32 indexed id, Rotation rotation);
    event Rotated(uint64 indexed number, Rotation rotation);
    event Paused(uint64 pause, uint8 seat);
    event Unpausing(uint64 pause, uint48 until);
    event Expelled(uint8 seat);

    error BadKeys();
    error NotAGuardian();
    error NotASigner();
    error SignersOutOfOrder();
    error TooFewSignatures();
    error StaleNonce();
    error NotMature();
    error NotPaused();
    error NobodyToExpel();

    constructor(address[SEATS] memory signers, address[SEATS] memory guardians) EIP712("Sunbook", "1") {
        _checkKeys(signers, guardians);
        (_signers, _guardians) = (signers, guardians);
    }

    /// No wait overcomes a guardian's veto of a rotation: only all five signers do, or its expulsion.
    function rotateSigners(Rotation calldata rotation, bytes[] calldata signatures) external {
        require(rotation.nonce > lastRotation, StaleNonce());
        _checkKeys(rotation.signers, rotation.guardians);
        bytes32 id = _hashTypedDataV4(Messages.hash(rotation));
        bool unanimous = _checkSignatures(id, signatures);
        _rotations.propose(Dockets.draft(id, rotation.nonce, ROTATION_DELAY, roster), unanimous, type(uint256).max);
        emit RotationProposed(id, rotation);
    }

    function finishRotation(Rotation calldata rotation) external {
        require(rotation.nonce > lastRotation, StaleNonce());
        require(_rotations.hasMatured(_hashTypedDataV4(Messages.hash(rotation))), NotMature());
        (lastRotation, _signers, _guardians) = (rotation.nonce, rotation.signers, rotation.guardians);
        ++roster;
        emit Rotated(++events, rotation);
    }

    /// It also calls off an unpause that is under way.
    function pause() external {
        pausedUntil = type(uint48).max;
        emit Paused(++pauses, _guardianSeat());
    }

    function unpause(bytes[] calldata signatures) external {
        require(pausedUntil == type(uint48).max, NotPaused());
        _checkSignatures(_hashTypedDataV4(Messages.hashUnpause(pauses)), signatures);
        pausedUntil = Time.timestamp() + UNPAUSE_DELAY;
        emit Unpausing(pauses, pausedUntil);
    }

    /// The seat stays empty until a rotation fills it.
    function voteToExpel(uint8 seat) external {
        uint8 voter = _guardianSeat();
        require(seat < SEATS && seat != voter && _guardians[seat] != address(0), NobodyToExpel());
        uint8 votes = _expellers[roster][seat] = Dockets.withSeat(_expellers[roster][seat], voter);
        if (Dockets.count(votes) < QUORUM) return;
        delete _guardians[seat];
        ++roster;
        emit Expelled(seat);
    }

    function keys() external view returns (address[SEATS] memory signers, address[SEATS] memory guardians) {
        return (_signers, _guardians);
    }

    function rotationCount() external view returns (uint256) {
        return _rotations.all.length;
    }

    function rotations(uint256 skipped, uint256 most) external view returns (Proposal[] memory) {
        return _rotations.page(skipped, most);
    }

    function paused() public view returns (bool) {
        return block.timestamp < pausedUntil;
    }

    function _guardianSeat() internal view returns (uint8) {
        for (uint8 seat; seat < SEATS; ++seat) {
            if (_guardians[seat] == msg.sender) return seat;
        }
        revert NotAGuardian();
    }

    /// Ascending signers cannot repeat, and ECDSA.recover refuses a high s.
    function _checkSignatures(bytes32 digest, bytes[] calldata signatures) internal view returns (bool unanimous) {
        require(signatures.length >= QUORUM, TooFewSignatures());
        address[SEATS] memory signers = _signers;
        address last;
        for (uint256 i; i < signatures.length; ++i) {
            address signer = ECDSA.recoverCalldata(digest, signatures[i]);
            require(signer > last, SignersOutOfOrder());
            require(_occurrences(signers, signer) == 1, NotASigner());
            last = signer;
        }
        return signatures.length == SEATS;
    }

    function _checkKeys(address[SEATS] memory signers, address[SEATS] memory guardians) private pure {
        for (uint256 seat; seat < SEATS; ++seat) {
            (address signer, address guardian) = (signers[seat], guardians[seat]);
            require(signer != address(0) && guardian != address(0), BadKeys());
            require(_occurrences(signers, signer) == 1 && _occurrences(guardians, guardian) == 1, BadKeys());
            require(_occurrences(signers, guardian) == 0, BadKeys());
        }
    }

    function _occurrences(address[SEATS] memory list, address wanted) private pure returns (uint256 found) {
        for (uint256 seat; seat < SEATS; ++seat) {
            if (list[seat] == wanted) ++found;
        }
    }
}
